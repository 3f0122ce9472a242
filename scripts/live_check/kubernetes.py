"""A small client for the API server of the run's cluster. No kubeconfig is read."""

import base64
import json
import ssl
import urllib.error
import urllib.request

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.config import Config

from live_check.account import Account, Fields
from live_check.run import Failure, Run, say


class Kubernetes:
    def __init__(self, account: Account, run: Run) -> None:
        self._account, self._run = account, run
        cluster = account.eks.describe_cluster(name=run.name)["cluster"]
        authority = base64.b64decode(cluster["certificateAuthority"]["data"]).decode()
        self._url = cluster["endpoint"]
        self._tls = ssl.create_default_context(cadata=authority)
        # Python 3.13 would reject the authorities of EKS that lack a key identifier.
        self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        # The token names AWS's own STS, whatever endpoint the check uses. Only EKS calls it.
        own_endpoint = Config(ignore_configured_endpoint_urls=True)
        self._sts_url = account.session.client("sts", config=own_endpoint).meta.endpoint_url

    def create(self, collection: str, name: str, spec: Fields) -> str:
        """Returns the object's path."""
        metadata = {"name": name, "labels": {"app": name}}
        self._call(collection, json.dumps({"metadata": metadata, "spec": spec}).encode())
        return f"{collection}/{name}"

    def get(self, path: str) -> Fields:
        return self._call(path, None)

    def _call(self, path: str, body: bytes | None) -> Fields:
        headers = {"Authorization": f"Bearer {self._token()}", "Content-Type": "application/json"}
        request = urllib.request.Request(self._url + path, body, headers)
        try:
            with urllib.request.urlopen(request, timeout=30, context=self._tls) as answer:
                return dict(json.load(answer))
        except urllib.error.HTTPError as error:
            say(error.read().decode(errors="replace"))
            raise Failure(f"the API server answered {error.code}") from error
        except OSError as error:
            say(str(error))
            raise Failure("the API server did not answer") from error

    def _token(self) -> str:
        question = {"Action": "GetCallerIdentity", "Version": "2011-06-15"}
        cluster = {"x-k8s-aws-id": self._run.name}
        request = AWSRequest("GET", f"{self._sts_url}/", cluster, params=question)
        credentials = self._account.session.get_credentials().get_frozen_credentials()
        SigV4QueryAuth(credentials, "sts", self._run.region, expires=60).add_auth(request)
        return "k8s-aws-v1." + base64.urlsafe_b64encode(request.url.encode()).decode().rstrip("=")
