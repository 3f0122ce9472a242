# The Load Balancer Controller and Karpenter, as Helm releases.

variable "token" {
  description = "An EKS token. The AWS provider would sign one for the local AWS, which is no STS host."
  type        = string
}

variable "webhook" {
  description = "Where the API server finds the controller's webhook."
  type        = object({ url = string, caBundle = string })
}

provider "helm" {
  kubernetes = {
    host                   = module.eks.cluster_endpoint
    cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
    token                  = var.token
  }
}

provider "kubernetes" {
  host                   = module.eks.cluster_endpoint
  cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
  token                  = var.token
}

resource "helm_release" "load_balancer_controller" {
  name      = "aws-load-balancer-controller"
  namespace = "kube-system"
  chart     = "./charts/aws-load-balancer-controller"
  wait      = false # no pod ever starts here
  values = [yamlencode({
    role    = aws_iam_role.controller["aws-load-balancer-controller"].arn
    webhook = var.webhook
  })]

  depends_on = [module.eks]
}

resource "helm_release" "karpenter" {
  name      = "karpenter"
  namespace = "kube-system"
  chart     = "./charts/karpenter"
  wait      = false
  values    = [yamlencode({ role = aws_iam_role.controller["karpenter"].arn })]

  depends_on = [module.eks]
}
