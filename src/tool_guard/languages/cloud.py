"""The clients of cloud services, whose methods say in their first word that they delete."""

from __future__ import annotations

from tool_guard.core.effects import Kind
from tool_guard.core.text import word_set
from tool_guard.secrets.names import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from tool_guard.languages.actions import Actions
    from tool_guard.languages.values import Value

# How the names of their packages start, in Python, JavaScript and Ruby.
CLOUD_LIBRARIES = (
    *("boto3.", "aioboto3.", "botocore.", "google.cloud.", "googleapiclient.", "azure.", "kubernetes", "minio."),
    *("firebase_admin.", "firebase-admin", "aws-sdk.", "@aws-sdk.", "@google-cloud.", "googleapis.", "@azure."),
    *("@kubernetes.", "Aws.", "Google.Cloud.", "github.", "@octokit.", "huggingface_hub.", "pinecone."),
)
_VERBS = word_set("delete deletion terminate purge destroy deregister")
_BEFORE_VERB = word_set("begin start batch bulk admin force recursive schedule key")
# These tell of a service whatever the library, as where the client comes from the project's own code.
_PARAMETERS = word_set("Bucket TableName InstanceIds StackName FunctionName DBInstanceIdentifier QueueUrl SecretId")
_STORES = word_set("bucket blob blobs collection dataset database instances repo")
_ENDINGS = (".indices.delete", ".control.purge")


def note_cloud_call(name: str, arguments: Sequence[Value], options: Mapping[str, Value], actions: Actions) -> None:
    """Of a function that no table describes."""
    actions.uses_cloud = actions.uses_cloud or name.startswith(CLOUD_LIBRARIES)
    method = name.rpartition(".")[2]
    if not any(map(method.lower().__contains__, _VERBS)):
        return
    verb, *rest = [word for word in words_of(method) if word not in _BEFORE_VERB] or [""]
    # An item of a listing is an unknown object. So is a set, but its `delete` takes an argument.
    is_item = name[0] == "." and actions.uses_cloud and (rest or not arguments)
    names_store = "." in name and (" ".join(rest) in _STORES or "namespaced" in rest or name.endswith(_ENDINGS))
    is_telling = names_store or not _PARAMETERS.isdisjoint(options)
    is_trial = options.get("DryRun") is True or options.get("dry_run") == "All"
    is_cloud = name.startswith(CLOUD_LIBRARIES) or is_item or is_telling
    if is_cloud and verb in _VERBS and not is_trial and method != "destroy":  # which closes a client
        # A test may empty what it has set up. In other code, a database in memory says nothing of the cloud.
        is_real = actions.uses_cloud and actions.script and not actions.script.is_test
        with actions.trace.setting(script=None if is_real else actions.trace.script):
            actions.add(Kind.DESTROY, f"delete a service's data with {method}()", "list them, and ask the user")
