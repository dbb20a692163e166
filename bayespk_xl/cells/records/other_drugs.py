"""The names of drugs that a chart often has beside the library's.

A name that is missing here leads to a question at most, and never to another reading.
"""

from __future__ import annotations

import re

from bayespk_xl.cells.records.name_words import words_of

STEMS = re.compile(
    r"[ck]e[fp][a-z]{4,}|[a-z]{2,}(m[iy]cin|[cs]illin|cilin|penem|oxacin|azol|c[iy]clin|planin|vancin|fungin"
    r"|bactam|zolid|vir|parin|olol|alol|ilol|pril|sartan|statin|dipin|semid|etanid|thiazid|tiazid|azepam|zolam"
    r"|setron|ason|isolon|ison|ephrin|fenac|profen|coxib|oxicam|codon|morphon|carbamol|tidin|mab|tinib|limus"
    r"|[kc]ain|xaban|gatran|grelor?|gliptin|gliflozin|glutid|oxetin|pramin|triptylin|peridol|peridon|apin"
    r"|afil|osin|terol|tropium|curium|curonium|fentanil|dronat|platin|rubicin|taxel|grastim|poetin|pressin"
    r"|lukast|triptan|fibrat|racetam|pitant|antoin|thiouracil)[ae]?"
    r"|io[a-z]*(hexol|midol|xanol|promid|versol|meprol)e?|gado[a-z]{4,}"
)
"""The endings that international nonproprietary names share within a class."""

_SYNONYMS = """
    paracetamol acetaminophen tylenol ofirmev perfalgan doliprane dafalgan efferalgan panadol alvedon panodil;
    aspirin acetylsalicylic acetylsalicylsäure acetylsalicylzuur ass asa kardegic aspegic trombyl adiro;
    metamizol dipyrone novalgin novaminsulfon nolotil; ketorolac toradol; ibuprofen motrin advil brufen;
    morphine; fentanyl; hydromorphone dilaudid; oxycodone oxycontin oxynorm percocet targin;
    hydrocodone norco; piritramid dipidolor; tramadol tramal; nefopam acupan; gabapentin neurontin;
    pregabalin lyrica; propofol diprivan; dexmedetomidine precedex dexdor; lorazepam ativan tavor temesta;
    midazolam versed dormicum; levetiracetam keppra; lacosamide vimpat; lamotrigine lamictal;
    carbamazepine tegretol; topiramate topamax; quetiapine seroquel; olanzapine zyprexa; haloperidol haldol;
    sertraline zoloft; escitalopram lexapro; furosemide lasix lasilix furix seguril; amiodarone cordarone;
    warfarin coumadin marevan waran; phenprocoumon marcumar; acenocoumarol sintrom; apixaban eliquis;
    rivaroxaban xarelto; clopidogrel plavix; enoxaparin lovenox clexane; dalteparin fragmin;
    nadroparin fraxiparine; tinzaparin innohep;
    tranexamic tranexamsäure tranexaminezuur tranexamique cyklokapron exacyl; amlodipine norvasc;
    noradrenaline norepinephrine levophed arterenol; metoprolol lopressor toprol beloc seloken;
    pantoprazole protonix pantozol; esomeprazole nexium inexium; ondansetron zofran; famotidine pepcid;
    metoclopramide reglan primperan mcp; diphenhydramine benadryl; metformin glucophage;
    methylprednisolone solumedrol medrol urbason; hydrocortisone solucortef cortef; dexamethasone decadron;
    levothyroxine thyroxin synthroid euthyrox levothyrox levaxin;
    mycophenolate mycophenolic cellcept myfortic; ceftriaxone rocephin; cefazolin ancef kefzol;
    cefuroxime zinacef; cefotaxime claforan; ceftaroline teflaro; ceftazidime fortum fortaz avycaz zavicefta;
    ceftolozane zerbaxa; ertapenem invanz; aztreonam azactam; imipenem primaxin tienam zienam;
    ampicillin unasyn unacid; amoxicillin augmentin amoxiclav clamoxyl; flucloxacillin floxapen staphylex;
    cloxacillin ekvacillin orbenine; metronidazole flagyl clont; clindamycin cleocin dalacin sobelin;
    ciprofloxacin cipro ciprobay ciflox; levofloxacin levaquin tavanic; azithromycin zithromax;
    rifampicin rifampin rifadin eremfat; colistin colistimethate;
    trimethoprim bactrim septra cotrim cotrimoxazole; amphotericin ambisome; fluconazole diflucan;
    aciclovir zovirax; valganciclovir valcyte; leucovorin folinic folinate; theophylline aminophylline;
    iron ferrous ferric eisen venofer ferinject injectafer; acetylcysteine acc fluimucil; mesna uromitexan
"""
SYNONYMS = tuple(map(words_of, _SYNONYMS.split(";")))
"""Each is one drug's names and brands, with those of its combinations."""

NAMES = frozenset().union(*SYNONYMS) | words_of(
    """acetazolamide adenosine adrenaline albumin allopurinol amiloride argatroban aripiprazole ascorbic
    atovaquone atropine azathioprine baclofen bicarbonate bisacodyl budesonide buprenorphine bupropion
    buspirone caffeine calcitriol calcium carbidopa cetirizine chloramphenicol chlorhexidine chlorpromazine
    chlorthalidone cholecalciferol citalopram clemastine clobazam clonidine codeine colchicine colecalciferol
    cyanocobalamin cyclizine cyclobenzaprine cyclophosphamide cytarabine dapsone dexamphetamine diltiazem
    dimenhydrinate dobutamine docusate donepezil dopamine ephedrine eplerenone ethambutol etomidate etoposide
    ezetimibe finasteride flecainide flucytosine fludarabine flumazenil folic folsäure fondaparinux foscarnet
    gliclazide glimepiride glipizide glucagon glyceryl glycopyrrolate guaifenesin hydralazine
    hydroxychloroquine hydroxyzine hyoscine immunoglobulin indapamide insulin isoniazid isosorbide ivabradine
    kalium kaliumchlorid kcl ketamine lactulose levodopa lithium loperamide loratadine macrogol magnesium
    mannitol melatonin melphalan memantine meperidine mesalazine methadone metolazone midodrine milrinone
    montelukast multivitamin naloxone naproxen neostigmine nicotine nitroglycerin nitroprusside octreotide
    oxybutynin oxcarbazepine pethidine phenol phloroglucinol phosphate phytonadione phytomenadione polymyxin
    potassium prochlorperazine promethazine protamine pyrazinamide pyridoxine ranolazine rifaximin ropinirole
    salbutamol scopolamine senna sennosides sevelamer simethicone spironolactone sucralfate sugammadex
    suxamethonium thiamine thiotepa tizanidine trazodone urapidil ursodiol ursodeoxycholic venlafaxine
    verapamil vitamin vit zinc zolpidem zopiclone laxative antacid"""
)
