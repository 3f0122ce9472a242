apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
spec:
  ingressClassName: alb
  defaultBackend:
    service:
      name: blog
      port:
        number: 80
