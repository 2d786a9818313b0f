"""The bpy module draws nothing and sends no events, so these stand in for the window. They check what Blender would."""

import inspect
from types import SimpleNamespace

import bpy

LAYOUT = bpy.types.UILayout.bl_rna


class Layout:
    """Refuses a function, argument, icon, property or operator that Blender lacks, and lists what was drawn."""

    def __init__(self, drawn=None):
        object.__setattr__(self, "drawn", [] if drawn is None else drawn)

    def __setattr__(self, name, value):
        assert name in LAYOUT.properties, f"a layout has no {name}"

    def __getattr__(self, name):
        function = LAYOUT.functions[name]
        inputs = {each.identifier: each for each in function.parameters if not each.is_output}

        def call(*arguments, **keywords):
            given = dict(zip(inputs, arguments, strict=False)) | keywords
            for key, value in given.items():
                if inputs[key].type == "ENUM" and isinstance(value, str):
                    assert value in inputs[key].enum_items, f"{name} has no {key} {value}"
            if "property" in given:
                given["data"].path_resolve(given["property"])
            if "menu" in given:
                assert hasattr(bpy.types, given["menu"])
            self.drawn.extend(given[key] for key in ("property", "operator", "text") if given.get(key))
            if "operator" in given:
                return Button(operator_of(given["operator"]).get_rna_type())
            return (Layout(self.drawn), Layout(self.drawn)) if name == "panel" else Layout(self.drawn)

        return call


def operator_of(idname):
    family, name = idname.split(".")
    return getattr(getattr(bpy.ops, family), name)


class Button:
    def __init__(self, operator):
        self.__dict__["properties"] = operator.properties

    def __setattr__(self, name, value):
        declared = self.properties[name]
        assert declared.type != "ENUM" or not declared.enum_items or value in declared.enum_items


class Instance:
    """Of a panel or an operator, which only Blender can make."""

    def __init__(self, cls, **properties):
        self.__dict__ |= {"_cls": cls, "layout": Layout(), "reports": []}
        self.options = SimpleNamespace(is_invoke=True, is_repeat=False)
        self.properties = SimpleNamespace(is_property_set=lambda name: name in self.__dict__)
        self.__dict__ |= properties

    @property
    def __class__(self):  # which is what super() goes by
        return self._cls

    def __getattr__(self, name):
        if issubclass(self._cls, bpy.types.Operator):
            declared = operator_of(self._cls.bl_idname).get_rna_type().properties.get(name)
            if declared is not None:
                return (
                    tuple(declared.default_array)
                    if getattr(declared, "is_array", 0)
                    else getattr(declared, "default", ())
                )
        found = inspect.getattr_static(self._cls, name)
        return found.__get__(self, self._cls) if hasattr(found, "__get__") else found

    def path_resolve(self, name):
        return getattr(self, name)

    def report(self, kinds, message):
        self.reports.append((*kinds, message))


class Overlay:
    """An object with some of its attributes replaced."""

    def __init__(self, real, **replaced):
        self.__dict__ |= {"_real": real, **replaced}

    def __getattr__(self, name):
        return getattr(self._real, name)


def window_context(opened):
    """bpy.context, with a window manager that only notes in `opened` each dialog, file browser and modal handler."""

    def opener(name):
        def call(operator, *_, **keywords):
            assert keywords.keys() <= set(bpy.types.WindowManager.bl_rna.functions[name].parameters.keys())
            opened.append(name)
            return {"RUNNING_MODAL"}

        return call

    names = ("invoke_confirm", "invoke_props_dialog", "fileselect_add", "modal_handler_add")
    timers = {"event_timer_add": lambda *_, **__: object(), "event_timer_remove": lambda timer: None}
    manager = Overlay(bpy.context.window_manager, **{name: opener(name) for name in names}, **timers)
    window = Overlay(bpy.context.window, cursor_modal_set=lambda cursor: None, cursor_modal_restore=lambda: None)
    return Overlay(bpy.context, window_manager=manager, window=window)


def event(kind, value="PRESS", x=0, y=0):
    keys = dict.fromkeys(("shift", "ctrl", "alt", "oskey"), False)
    return SimpleNamespace(type=kind, value=value, mouse_x=x, mouse_y=y, mouse_region_x=x, mouse_region_y=y, **keys)
