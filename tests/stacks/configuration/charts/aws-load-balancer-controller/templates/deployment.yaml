apiVersion: apps/v1
kind: Deployment
metadata:
  name: aws-load-balancer-controller
  labels:
    app.kubernetes.io/name: aws-load-balancer-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: aws-load-balancer-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: aws-load-balancer-controller
    spec:
      containers:
        - name: controller
          image: never-pulled
          env:
            - name: AWS_ROLE_ARN
              value: {{ .Values.role }}
