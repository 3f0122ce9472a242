apiVersion: apps/v1
kind: Deployment
metadata:
  name: karpenter
  labels:
    app.kubernetes.io/name: karpenter
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: karpenter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: karpenter
    spec:
      containers:
        - name: controller
          image: never-pulled
          env:
            - name: AWS_ROLE_ARN
              value: {{ .Values.role }}
