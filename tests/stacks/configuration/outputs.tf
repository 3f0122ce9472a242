output "network" {
  description = "Where the controllers make their resources."
  value = {
    vpc_id                 = module.vpc.vpc_id
    public_subnets         = module.vpc.public_subnets
    private_subnets        = module.vpc.private_subnets
    private_route_table_id = module.vpc.private_route_table_id
    node_security_group_id = module.eks.node_security_group_id
  }
}
