"""`unmoor why --state`, for a configuration that is about to be destroyed."""

from rig.helpers import Helpers
from rig.terraform import Terraform


def changes_forecast(tf: Terraform, from_show: bool = False) -> set[str]:
    """The kinds of change that the destroy needs. With none, it should finish."""
    state = "-" if from_show else tf.dir / "terraform.tfstate"
    shown = tf.run("show", "-json").stdout if from_show else None
    with Helpers(tf.env) as run:
        result = run("unmoor", "why", "--state", state, "--json", stdin=shown)
    assert result.code in (0, 3), result
    assert result.json["not_checked"] == [], result
    strangers = result.json["strangers"]
    kinds = {change["kind"] for stranger in strangers for change in stranger["changes"]}
    result.expect(3 if kinds else 0)
    return kinds
