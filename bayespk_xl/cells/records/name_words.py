"""The words that stand beside a drug's or a test's name, and the names of other tests.

No list is complete. A word that is missing here leads to a question, and never to another reading.
"""

from __future__ import annotations

import re

from bayespk_xl.cells.values.words import word


def words_of(text: str) -> frozenset[str]:
    return frozenset(word(text).split())


JOINING = words_of(
    """in of for to by per with and the on at as via from mit und für zur zum einer eines nach vor bei der
    im de du des la le en pour par avec et à dans voor van met na bij til till för och og med før före efter
    etter para con y del el di da"""
)
TIMING = words_of(
    """spot draw drawn predosis unspecified trough trgh tr peak pk random rand rndm rdm rnd level levels lvl
    lev lv pre post predose postdose before after prior mid midpoint timed untimed steady state ss am pm
    morning evening first second third st nd rd th initial repeat next load loading maintenance once stat now
    daily single extra supplemental tal talspiegel spitze spitzenspiegel berg bergspiegel spiegel résiduel
    résiduelle résidu pic creux vallée taux dal dalspiegel top topspiegel piek dalvärde dalværdi prøve prov
    bunn bund topp toppvärde valle pico nivel niveles residual basal livello picco vale minimum min max cmin
    cmax charge entretien oplaaddosis carga"""
)
PROTOCOL = words_of(
    """patient pharmacy pharmacist protocol dosing dosed guided based monitoring tdm therapeutic drug order
    ordered rx consult adult adults pediatric paediatric peds ped neonatal nicu icu ed routine urgent
    standard nomogram bayesian kinetics inpatient outpatient opat dialysis hemodialysis haemodialysis hd
    crrt preop op hr hrs hour hours minutes mins uur std"""
)
BLOOD = words_of(
    """is ip blood serum plasma ser plas bld whole wb venous arterial capillary ven art serpl sst edta heparin
    heparinized lithium li blut vollblut sang sanguin sanguine sérique plasmatique bloed blod sangre srm pla
    suero sérica sérico plasmática plasmático sangue siero sierica soro émie emia"""
)
METHOD = words_of(
    """fingerstick tube gold red green poc poct istat bedside gas abg vbg bga assay immunoassay enzymatic
    enzymatisch enzymatique enz enzym jaffe idms traceable standardized standardised hplc lc ms lcms fpia
    emit cmia petinia kims eia ia total quantitative quant qn mass moles volume vol mcnc scnc concentration
    conc konz konc koncentration konzentration concentratie concentración stofk massek result test lab
    measured measurement value dosage method roche abbott siemens beckman send out external panel bmp cmp"""
)
OF_A_MEASUREMENT = words_of(
    """actual current body patient admission admit recorded estimated est stated reported standing bed scale
    latest last recent most today calculated calc cockcroft gault cg"""
)
PRODUCT = words_of(
    """ready use rtu slow weight nada peg dose doses dosis mg g gm gram grams mcg ug ml mls l kg hcl
    hydrochloride hydrochlorid chlorhydrate clorhidrato hidrocloruro cloridrato sulfate sulphate sulfat
    sodium chloride nacl natriumchlorid natriumchloride natriumklorid chlorure cloruro sod chlor chl saline
    normal ns sf dextrose dex glucose glukose glucosa dw water sterile swfi lactated ringers lr iso osmotic
    osm isoosmotic isotonic diluent premix premixed pmx frozen bag minibag mini plus vial vials syringe
    bottle ampoule amp flacon fl durchstechflasche flasche beutel poche zak spuit hætteglas hetteglass
    injektionsflaska frasco bolsa container duplex galaxy addvantage advantage add vantage mbp adapter
    elastomeric pump compounded cmpd additive solution soln sol lösung lsg oplossing opl solución soluzione
    lösning opløsning oppløsning væske vätska concentrate konzentrat concentraat koncentrat konsentrat
    concentrado diluer herstellung recon reconstituted free pf preservative generic efg over every
    intermittent continuous extended er xl xr release prolonged immediate modified hikma kabi fresenius
    mylan viatris sandoz pfizer hospira baxter teva xellia mip eberth ratiopharm hexal cp noridem normon
    sala reig jofre orion accord braun base acid chewable infatab infatabs gastro resistant delayed
    dr ec enteric coated semisodium"""
)
POWDER = words_of("powder pwd pdr pulver plv poudre poeder polvo polvere")
"""It is for an infusion, or for a wound."""
UNCERTAIN = words_of(
    "placebo study trial blinded desensitization desensitisation flush allergy not no hold held placeholder"
)
ROUTE_WORDS = {
    "iv": words_of(
        """piv iv intravenous intravenously intraven ivpb piggyback ivp ivi civi ivsy picc cvc cvl zvk
        intravenös intraveneuse intraveineuse intraveineux intraveneus intravenøs intravenøst intravenöst
        intravenosa intravenoso endovenosa endovenoso ev ivl ivse ivd"""
    ),
    "injection": words_of(
        """infusion infusions inf infus injection inj injectable push bolus drip perfusion perf perfusor
        kurzinfusion infusionslösung infusionslösungskonzentrats injektion infuus infusie infusievloeistof
        injectie infusjon infusjonsvæske infusionsvæske infusionsvätska perfusión infusión inyectable
        infusione"""
    ),
    "oral": words_of(
        """oral orally orale oraal peroral peroralt oralt po mouth enteral enteraal ng ngt nasogastric tube
        gastric sonde sonda capsule capsules cap caps kapsel kapseln hartkapsel hartkapseln kapsler kapslar
        gélule gélules cápsula cápsulas tablet tablets tab tabs tablette tabletten comprimé comprimido
        liquid liq suspension susp syrup elixir buvable drank mikstur firvanq"""
    ),
    "rectal": words_of("rectal rectally rectum pr enema suppository rektal rectale rectaal"),
    "lock": words_of("lock locks verrou sellado"),
    "local": words_of(
        """topical topically topisch topique tópica cream ointment gel paste eye eyes ophthalmic ophth
        augentropfen collyre oogdruppels colirio intravitreal intracameral subconjunctival ear ears otic
        nasal irrigation irrig inhaled inhalation inhalativ neb nebs nebulised nebulized nebuliser nebulizer
        intrathecal intrathekal intraventricular intravesical wound intrawound cement beads bead spacer
        implant"""
    ),
    "absorbed": words_of(
        """intramuscular intramuskulär intraperitoneal peritoneal ip dialysate subcutaneous subcut sc sq
        sublingual sl intraosseous"""
    ),
}
"""By "absorbed" routes the drug reaches the blood in a way that no model describes."""
OTHER_SPECIMENS = words_of(
    """iu urine urinary urin ur urn urines urinaire urie orina urina uria harn sammelurin spontanurin fluid
    fld csf cerebrospinal liquor lcr lcs spinal dialysate dialysat effluent peritoneal ascites ascitic
    aszites pleural pericardial synovial drain drainage jp punktat liquide líquido vocht stool feces faeces
    saliva tissue bile vitreous amniotic milk"""
)
OTHER_MEASURES = words_of(
    """mic mhk cmi etest susceptibility susceptible sensitivity resistant resistance resistent vre screen
    culture pcr gene enterococcus enterococci disk zone free unbound frei freies libre vrij fritt ideal
    adjusted lean birth"""
)
"""With one of these, a test that names the drug or a covariate measures something else."""
OTHER_QUANTITIES = words_of(
    """auc clearance clear clairance klaring aclaramiento ratio quotient egfr gfr dfg kinase excretion
    baseline dry target goal change gain loss percentile centile index date time amount interval frequency
    comment interpretation"""
)
"""So it does with one of these, unless the word is only a remark. The result's unit helps to tell."""

PHRASES = tuple(
    (re.compile(rf"\b(?:{pattern})\b"), meaning)
    for pattern, meaning in (
        (r"(latex|preservative|sugar|dye|pvc|dehp|alcohol|gluten|peg) free", ""),
        (r"(surgical site|\w+) (infections?|prophylaxis)", ""),
        (r"(for|per|by) auc( mic)?|auc( mic)? (dos\w+|guided|based|monitoring|protocol|calc\w*)", ""),
        (r"point of care|i stat|(with|w|and|incl) e?gfr|time[sd]? (level|draw)", ""),
        (
            r"(pre|post|before|after|prior to|nach|vor|avant|apres|voor|na) (\w\w )?(dos\w+|infusion|gabe)",
            "pre",
        ),
        (r"(creatinine?|creat|cr) ?(clearance|cl)", "crcl"),
        (r"last dose|dose given", "amount"),
        (r"e test", "etest"),
        (r"valproic acid", "valproic"),
        (r"(?<=cyclosporin )a|(?<=cyclosporine )a|(?<=ciclosporin )a", ""),
        (r"c reactive protein", "crp"),
        (r"\w+(metric|metry|metrisch|assay|luminescen\w+|graphy)|free text", ""),
        (r"(via|per) peg|^peg$|^og$", "po"),
        (r"^top$", "topical"),
        (r"(surgical|operative|op) (site|field)", "wound"),
        (r"per os|p o", "po"),
        (r"(central|peripheral) (venous )?(line|catheter)|i v", "iv"),
    )
)
"""Words that mean something together, and the one word that stands for them."""

OTHER_TESTS = words_of(
    """kinase sodium natrium sodio na potassium kalium potasio chloride chlorid cl calcium kalzium calcio ca
    magnesium phosphate phosphorus phos bicarbonate hco urea urée ureum harnstoff karbamid carbamid bun
    creatinine creatinina creatinin kreatinin kreatinine crea creat krea scr egfr gfr crcl cystatin glucose
    glukose glucosa glu albumin albumine protein bilirubin bili alt ast alat asat alp ggt ldh ck cpk lipase
    crp procalcitonin pct lactate laktat wbc rbc leukocytes leukozyten neutrophils platelets plt hemoglobin
    haemoglobin hämoglobin hgb hb hematocrit haematocrit hct mcv inr aptt ptt fibrinogen dimer ferritin
    troponin ctni ctnt bnp tsh cea cholesterol triglycerides urate uric anion osmolality ethanol salicylate
    valproic valp vpa weight height amount phosphat fósforo fosforo fosfaat fosfat harnsäure urique úrico
    urico urinezuur urat urobilinogen bilirrubina proteína eiweiß pcr ddimer globulin prealbumin transferrin
    haptoglobin ammonia ammoniak amylase cortisol fer glycémie lactat lactato microglobulin myoglobin aki ph
    pco hba lymphocytes monocytes eosinophils granulocytes erythrozyten thrombozyten plaquettes plaquetas
    trombocyten"""
)
COVARIATE_NAMES = {
    "creatinine": "creatinine creatininium crea creat krea crep crej cre cr scr secr",
    "weight": "weight wt gewicht körpergewicht poids peso vikt vægt vekt paino",
    "height": "height ht größe groesse körpergröße taille lengte talla altura längd højde høyde pituus",
    "crcl": "crcl clcr",
    "cystatin_c": "cystatin cysc",
    "serum_albumin": "albumin albumine albumina alb",
    "c_reactive_protein": "crp",
    "haematocrit": "haematocrit hematocrit hct hkt",
}
"""For each, its own name first."""
