"""Only Kubernetes knows which volumes are meant to go, so the hooks write that on them."""

from eks.stage import CLUSTER
from orphans.scene import also
from rig.account import inventory
from rig.beyond import DELETE_MARK, Beyond, present
from rig.kube import objects
from rig.kube.kinds import KINDS
from rig.waiting import eventually

_OTHER_KINDS = [kind.plural for kind in KINDS.values() if kind.kind != "PersistentVolume"]
ALL_BUT_VOLUMES = {"rules": [{"apiGroups": ["*"], "resources": _OTHER_KINDS, "verbs": ["*"]}]}


def marks(aws):
    found = {key: facts.get("tags", {}).get(DELETE_MARK) for key, facts in inventory(aws).items()}
    return {key: cluster for key, cluster in found.items() if cluster}


def test_volumes_that_say_delete_are_marked_and_then_swept(live, kube, aws):
    beyond, earlier = Beyond(aws, CLUSTER), Beyond(aws, "predecessor")
    scratch, untagged = beyond.volume(), beyond.volume(marks={})
    retained, since_retained = beyond.volume(), beyond.volume(marked=True)
    adopted, shared_with_retained = earlier.volume(marked=True), beyond.volume()
    beyond.volume()
    policies = [
        (scratch, "Delete"),
        (untagged, "Delete"),
        ("vol-0000000000000dead", "Delete"),
        (retained, "Retain"),
        (since_retained, "Retain"),
        (adopted, "Retain"),
        (shared_with_retained, "Delete"),
        (shared_with_retained, "Retain"),
    ]
    for number, (volume, policy) in enumerate(policies):
        kube.create(objects.persistent_volume(f"pv-{number}", volume, policy))
    kube.create(objects.persistent_volume("files", "fs-0123abcd", driver="efs.csi.aws.com"))

    live.pre_destroy("--mark-volumes", yes=False).expect(0)
    live.pre_destroy().expect(0)
    assert aws.helper_changes() == []
    live.pre_destroy("--mark-volumes").expect(0)

    assert marks(aws) == {scratch: CLUSTER, untagged: CLUSTER}
    before = present(aws)
    aws.eks.delete_cluster(name=CLUSTER)
    aws.settle()
    live.sweep(*also("volumes")).expect(0)
    assert before - present(aws) == {scratch, untagged}


def test_a_stale_mark_that_cannot_be_taken_off_fails_the_run(live, kube, aws):
    volume = Beyond(aws, CLUSTER).volume(marked=True)
    kube.create(objects.persistent_volume("data", volume, "Retain"))
    aws.faults.deny("ec2:DeleteTags")

    assert "ec2:DeleteTags" in live.pre_destroy("--mark-volumes").expect(1).output


def test_cleanup_alone_marks_volumes_and_then_deletes_them(live, kube, aws):
    beyond = Beyond(aws, CLUSTER)
    scratch, rescued = beyond.volume(), beyond.volume()
    kube.create(objects.persistent_volume("scratch", scratch))
    kube.create(objects.persistent_volume("rescued", rescued))
    kube.create(objects.persistent_volume("retained", beyond.volume(marked=True), "Retain"))
    before = present(aws)

    cleanup = live.start_cleanup(*also("volumes"))
    eventually(lambda: marks(aws).keys() == {scratch, rescued}, "the marks")
    # Terraform deletes a namespace, and with it the only record of this volume's policy.
    kube.delete("PersistentVolume", "scratch")
    kube.patch("PersistentVolume", "rescued", {"spec": {"persistentVolumeReclaimPolicy": "Retain"}})
    eventually(lambda: rescued not in marks(aws), "the mark to be taken off")
    assert present(aws) == before

    live.delete_cluster()
    cleanup.wait().expect(0)
    assert before - present(aws) == {scratch}


def test_cleanup_marks_nothing_unasked(live, kube, aws):
    kube.create(objects.persistent_volume("scratch", Beyond(aws, CLUSTER).volume()))

    live.start_cleanup()
    kube.await_more_looks()

    assert aws.helper_changes() == []


def test_a_mark_does_not_pass_to_a_restored_copy(live, kube, aws):
    beyond = Beyond(aws, CLUSTER)
    original, restored_scratch = beyond.volume(), beyond.restored(beyond.volume())
    kube.create(objects.persistent_volume("original", original))
    kube.create(objects.persistent_volume("restored-scratch", restored_scratch))
    live.pre_destroy("--mark-volumes").expect(0)
    copy = beyond.restored(original)
    live.delete_cluster()

    live.sweep(*also("volumes")).expect(0)

    assert live.surviving([original, restored_scratch, copy]) == {copy}


def test_a_mark_does_not_outlast_retain_when_volumes_cannot_be_listed(live, kube, aws):
    volume = Beyond(aws, CLUSTER).volume()
    kube.create(objects.persistent_volume("data", volume))
    live.pre_destroy("--mark-volumes").expect(0)
    kube.patch("PersistentVolume", "data", {"spec": {"persistentVolumeReclaimPolicy": "Retain"}})
    control = live.left.cloud_provider_nlb()
    kube.grant(ALL_BUT_VOLUMES)

    cleanup = live.start_cleanup(*also("volumes"))
    kube.await_more_looks(2)
    live.delete_cluster()
    cleanup.wait()

    assert live.surviving({volume, *control.ids}) == {volume}
