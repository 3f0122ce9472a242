# What only a controller can finish deleting.

resource "kubernetes_ingress_v1" "web" {
  metadata { name = "web" }

  spec {
    ingress_class_name = "alb"

    default_backend {
      service {
        name = "web"
        port { number = 80 }
      }
    }
  }

  timeouts { delete = local.delete_timeout }

  depends_on = [helm_release.load_balancer_controller]
}

# Its deletion takes no timeout, and waits for 20 minutes.
resource "kubernetes_service_v1" "api" {
  metadata { name = "api" }

  spec {
    type = "LoadBalancer"
    port { port = 80 }
  }

  wait_for_load_balancer = false

  depends_on = [helm_release.load_balancer_controller]
}

resource "helm_release" "blog" {
  name    = "blog"
  chart   = "./charts/blog"
  timeout = var.give_up_after

  depends_on = [helm_release.load_balancer_controller]
}

# Argo CD puts an Ingress in it.
resource "kubernetes_namespace_v1" "shop" {
  metadata { name = "shop" }

  timeouts { delete = local.delete_timeout }

  depends_on = [helm_release.load_balancer_controller]
}

resource "helm_release" "node_pools" {
  name    = "node-pools"
  chart   = "./charts/node-pools"
  timeout = var.give_up_after

  depends_on = [helm_release.karpenter]
}
