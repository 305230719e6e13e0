"""One line for each figure."""


def at_least(what: str, figure: float, target: float, unit: str, detail: str = "") -> None:
    _show(what, f"{figure:.2f}{unit}", f"{target:g}{unit} or more", figure >= target, detail)


def at_most(what: str, figure: float, target: float, unit: str, detail: str = "") -> None:
    _show(what, f"{figure:.2f}{unit}", f"{target:g}{unit} or less", figure <= target, detail)


def _show(what: str, figure: str, target: str, met: bool, detail: str) -> None:
    print(f"{what}: {figure} ({target}: {'met' if met else 'MISSED'}) {detail}".strip(), flush=True)
