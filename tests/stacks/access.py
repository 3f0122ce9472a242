"""How Terraform's providers and the hooks get into a stack's API server."""

import base64
from dataclasses import dataclass, field

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from rig.aws import LocalAws
from rig.environment import ACCESS_KEY, REGION, SECRET_KEY
from rig.kube import eks_token
from rig.kube.authenticator import AccessEntry


@dataclass
class TerraformsAccessEntry(AccessEntry):
    """Admits nobody before Terraform has made the cluster's access entry, or after its deletion."""

    aws: LocalAws = field(kw_only=True)

    def admits(self, token: str) -> bool:
        try:
            entries = self.aws.eks.list_access_entries(clusterName=self.cluster)["accessEntries"]
        except self.aws.eks.exceptions.ResourceNotFoundException:
            return False
        return bool(entries) and super().admits(token)


def sign_token(cluster: str) -> str:
    """What `aws eks get-token` prints. Nothing ever requests the URL in it."""
    request = AWSRequest(
        "GET",
        f"https://sts.{REGION}.amazonaws.com/",
        headers={eks_token.CLUSTER_HEADER: cluster},
        params={"Action": "GetCallerIdentity", "Version": "2011-06-15"},
    )
    SigV4QueryAuth(Credentials(ACCESS_KEY, SECRET_KEY), "sts", REGION, expires=60).add_auth(request)
    return eks_token.PREFIX + base64.urlsafe_b64encode(request.url.encode()).decode().rstrip("=")
