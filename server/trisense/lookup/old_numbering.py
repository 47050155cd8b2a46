"""Genes whose variants are still often numbered from the mature protein."""

# Residues to add to an old position on the MANE Select protein. Each is the length of what is
# cleaved off: the first methionine, or the signal, transit and pro-peptides that UniProt annotates.
# The tests check each against a much-cited variant's old name.
OFFSETS = {
    "ACADM": 25, "ALB": 24, "ALDH2": 17, "ALDOB": 1, "ALPL": 17, "APOA1": 24, "APOB": 27,
    "APOE": 18, "B2M": 20, "BCHE": 28, "C3": 22, "CHRNE": 20, "CST3": 26, "F2": 43, "F5": 28,
    "F7": 38, "F8": 19, "F9": 46, "F10": 40, "F11": 18, "F12": 19, "F13A1": 1, "FGA": 19, "FGB": 30,
    "FGG": 26, "GBA1": 39, "GH1": 26, "GP1BA": 16, "HBA1": 1, "HBA2": 1, "HBB": 1, "HBD": 1,
    "HBG2": 1, "INSR": 27, "ITGB3": 26, "LCAT": 24, "LDLR": 21, "LPL": 27, "LYZ": 18, "PLG": 19,
    "PROC": 42, "PROS1": 41, "SERPINA1": 24, "SERPINC1": 32, "SERPING1": 22, "SOD1": 1, "TG": 19,
    "TPI1": 1, "TTR": 20,
}  # fmt: skip
