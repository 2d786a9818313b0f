"""The buttons that install and look after the backend and its models."""

from types import ModuleType

import bpy

from .. import connection
from ..backend.jobs import Steps
from ..backend.results import ModelReport
from ..backend.torch_build import size_for
from ..controls import progress
from ..controls.bases import Action, reported
from . import setup_task

ADDON = __package__.rpartition(".")[0]
OFFLINE = "Allow online access first, under Preferences > System > Network"


def _maintenance() -> ModuleType:
    from ..backend import maintenance

    return maintenance


def preferences() -> bpy.types.AddonPreferences:
    return bpy.context.preferences.addons[ADDON].preferences


def size_text() -> str:
    size = size_for(connection.installation().platform)
    return f"about {size.download:g} GB to download, {size.disk:g} GB on disk"


def ask_backend(kind: str, model: str = "auto") -> Steps[ModelReport]:
    return (yield from connection.backend().manage_models(kind, preferences().device, model))


def set_up() -> Steps[ModelReport | None]:
    if connection.own_executable():
        return _maintenance().fetch_models(connection.backend(), preferences().device)
    connection.shutdown()
    return _maintenance().set_up(connection.installer(), preferences().python, preferences().device)


class TaskOperator(bpy.types.Operator):
    """From a script it blocks. From the interface it starts the task and returns."""

    needs_network = False

    def work(self) -> Steps[ModelReport | None]:
        """Called once. The steps that it returns outlive the operator, so they must not hold on to it."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if cls.needs_network and not bpy.app.online_access:
            cls.poll_message_set(OFFLINE)
            return False
        if progress.is_busy():
            cls.poll_message_set("Unflat is busy")
            return False
        return True

    def execute(self, context: bpy.types.Context) -> set[str]:
        if self.options.is_invoke and not bpy.app.background:
            setup_task.start(self.work())
            return {"FINISHED"}
        return reported(self, lambda: setup_task.run(self.work()))

    def confirm(self, context: bpy.types.Context, event: bpy.types.Event, message: str) -> set[str]:
        return context.window_manager.invoke_confirm(self, event, message=message, confirm_text=self.bl_label)


class UNFLAT_OT_set_up(TaskOperator):
    """Download Unflat's backend and depth models into a folder of their own. Blender's Python is left as it is"""

    bl_idname = "unflat.set_up"
    bl_label = "Set Up Unflat"
    needs_network = True

    def work(self) -> Steps[ModelReport | None]:
        return set_up()


class UNFLAT_OT_repair(TaskOperator):
    """Download and install the backend again, such as after changing the graphics card. Models are kept"""

    bl_idname = "unflat.repair"
    bl_label = "Repair"
    needs_network = True

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.confirm(context, event, f"Installs the backend again: {size_text()}")

    def work(self) -> Steps[ModelReport | None]:
        connection.shutdown()
        return _maintenance().repair(connection.installer(), preferences().python, preferences().device)


class UNFLAT_OT_remove_backend(TaskOperator):
    """Delete the backend and its models from this computer. Scenes that you have made are not affected"""

    bl_idname = "unflat.remove_backend"
    bl_label = "Remove"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.confirm(context, event, "Deletes the backend and its models, for every Blender version")

    def work(self) -> Steps[ModelReport | None]:
        connection.shutdown()
        return _maintenance().remove(connection.installation())


class UNFLAT_OT_list_models(TaskOperator):
    """Ask the backend which device it uses and which models it has"""

    bl_idname = "unflat.list_models"
    bl_label = "Check Device and Models"

    def work(self) -> Steps[ModelReport | None]:
        return ask_backend("models")


class OnModel:
    model: bpy.props.StringProperty(options={"HIDDEN"})


class UNFLAT_OT_download_model(OnModel, TaskOperator):
    """Download this model and test it"""

    bl_idname = "unflat.download_model"
    bl_label = "Download"
    needs_network = True

    def work(self) -> Steps[ModelReport | None]:
        return ask_backend("download", self.model)


class UNFLAT_OT_test_model(OnModel, TaskOperator):
    """Check this model's file and run its self-test again"""

    bl_idname = "unflat.test_model"
    bl_label = "Test Again"

    def work(self) -> Steps[ModelReport | None]:
        return ask_backend("download", self.model)  # which fetches only what is missing or damaged


class UNFLAT_OT_remove_model(OnModel, TaskOperator):
    """Delete this model from this computer"""

    bl_idname = "unflat.remove_model"
    bl_label = "Remove Model"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.confirm(context, event, "It can be downloaded again at any time")

    def work(self) -> Steps[ModelReport | None]:
        if preferences().model == self.model:
            preferences().model = "auto"
        return ask_backend("remove", self.model)


class UNFLAT_OT_choose_model(OnModel, Action):
    """Use this for new photos"""

    bl_idname = "unflat.choose_model"
    bl_label = "Use Model"
    bl_options = {"INTERNAL"}

    def act(self, context: bpy.types.Context) -> None:
        preferences().model = self.model
        context.preferences.is_dirty = True


class UNFLAT_OT_open_log(bpy.types.Operator):
    """Open the newest log of set-up and the backend"""

    bl_idname = "unflat.open_log"
    bl_label = "Open Log"

    def execute(self, context: bpy.types.Context) -> set[str]:
        logs = connection.logs()
        if not logs:
            self.report({"INFO"}, "Nothing has been logged yet")
            return {"CANCELLED"}
        return bpy.ops.wm.path_open(filepath=str(logs[0]))
