output "vpc_id" {
  description = "ID of the VPC."
  value       = aws_vpc.this.id
}

output "private_subnets" {
  description = "IDs of the private subnets, in the order of their zones."
  value       = [for subnet in aws_subnet.private : subnet.id]
}

output "public_subnets" {
  description = "IDs of the public subnets, in the order of their zones."
  value       = [for subnet in aws_subnet.public : subnet.id]
}
