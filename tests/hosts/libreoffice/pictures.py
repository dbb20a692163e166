"""Renew the pictures of the manual's worked patients: python -m tests.hosts.libreoffice.pictures"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from bayespk_xl.workbooks.dosing import write_workbook
from bayespk_xl.workbooks.dosing.examples import EXAMPLES, at
from tests.hosts.libreoffice.office import live_office

IMAGES = Path(__file__).parents[3] / "docs" / "images"
ADULT, BABY = EXAMPLES["vancomycin"], EXAMPLES["gentamicin"]
WHOLE, TO_THE_REGIMENS = 830, 552
"""Heights in pixels."""
PICTURES = {
    "day-1": replace(
        ADULT, as_of=at(2, "09:40"), typed_doses=(), typed_labs=ADULT.typed_labs[:1], decisions=()
    ),
    "dosing": ADULT,
    "day-5": replace(
        ADULT,
        as_of=at(6, "09:00"),
        typed_doses=[*ADULT.typed_doses, [at(4, "10:00"), 750, 1, 12, 4]],
        typed_labs=[
            *ADULT.typed_labs,
            [at(6, "06:10"), "creatinine", 98, "µmol/L"],
            [at(6, "06:10"), "level", 17.6, "mg/L"],
        ],
    ),
    "neonate": replace(
        BABY,
        as_of=at(3, "22:00"),
        patient_age=None,
        date_of_birth=at(1, "09:00"),
        typed_doses=[[at(2, "11:00"), 6.4, 0.5, 36, 1]],
        typed_labs=[[None, "dopamine", "no"], [at(3, "21:00"), "level", 2.9, "mg/L"]],
        decisions=(),
    ),
}

WARD_LIST = Path(__file__).parents[3] / "workbook_templates" / "ward-list.xlsx"


def draw(office, book, name, crop):
    with tempfile.TemporaryDirectory() as scratch:
        path, pdf = Path(scratch, f"{name}.xlsx"), Path(scratch, f"{name}.pdf")
        path.write_bytes(book)
        office.open(path)
        office.save(pdf)
        subprocess.run(["pdftoppm", "-png", "-singlefile", *crop.split(), pdf, IMAGES / name], check=True)


if __name__ == "__main__":
    with live_office() as office:
        for name, form in PICTURES.items():
            height = WHOLE if form is ADULT else TO_THE_REGIMENS
            draw(office, write_workbook(form), name, f"-r 120 -x 30 -y 35 -W 1345 -H {height}")
        draw(office, WARD_LIST.read_bytes(), "ward-list", "-r 180 -x 55 -y 60 -W 1995 -H 945")
