# What a hand-made Ingress names in its annotations. None of it depends on the cluster.

resource "aws_acm_certificate" "site" {
  domain_name       = "www.${var.name}.test"
  validation_method = "DNS"
}

resource "aws_route53_zone" "site" {
  name = "${var.name}.test"
}

resource "aws_security_group" "site" {
  name   = "site"
  vpc_id = module.vpc.vpc_id

  timeouts { delete = local.delete_timeout }
}

output "site" {
  description = "What the Ingress and external-dns use."
  value = {
    certificate    = aws_acm_certificate.site.arn
    zone           = aws_route53_zone.site.zone_id
    security_group = aws_security_group.site.id
  }
}
