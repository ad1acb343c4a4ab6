"""The editors by name."""

from importlib.metadata import EntryPoint, entry_points

from cfdata.editors.base import Editor, EditorSettings, Outcome, Task
from cfdata.errors import InputError, suggest

__all__ = ["Editor", "EditorSettings", "Outcome", "Task", "settings_class"]

_GROUP = "cfdata.editors"
_BUILT_IN = {
    "pivot": "cfdata.editors.pivot:PivotSettings",
    "mice": "cfdata.editors.mice:MiceSettings",
    "mice-random": "cfdata.editors.mice:RandomMiceSettings",
    "textfooler": "cfdata.editors.textfooler:TextFoolerSettings",
    "textfooler-quick": "cfdata.editors.textfooler:QuickTextFoolerSettings",
    "textattack": "cfdata.editors.attacks:TextAttackSettings",
    "polyjuice": "cfdata.editors.polyjuice:PolyjuiceSettings",
    "rl": "cfdata.editors.rl:RlSettings",
    "llm": "cfdata.editors.llm:LlmSettings",
}


def settings_class(name: str) -> type[EditorSettings]:
    """The settings of a built-in editor, or of one that an installed package offers under `cfdata.editors`.

    What follows a colon in `name` is for the editor to read.

    :raises InputError: If there is no such editor.
    """
    family = name.partition(":")[0]
    if family in _BUILT_IN:
        return EntryPoint(family, _BUILT_IN[family], _GROUP).load()
    installed = entry_points(group=_GROUP)
    if family not in installed.names:
        raise InputError(f"There is no editor {name!r}. {suggest(family, [*_BUILT_IN, *sorted(installed.names)])}")
    return installed[family].load()
