apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: aws-load-balancer-webhook
  labels:
    app.kubernetes.io/name: aws-load-balancer-controller
webhooks:
  - name: vingress.elbv2.k8s.aws
    clientConfig: {{ toJson .Values.webhook }}
    rules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        resources: [ingresses]
        operations: [CREATE, UPDATE]
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
  - name: vtargetgroupbinding.elbv2.k8s.aws
    clientConfig: {{ toJson .Values.webhook }}
    rules:
      - apiGroups: [elbv2.k8s.aws]
        apiVersions: [v1beta1]
        resources: [targetgroupbindings]
        operations: [CREATE, UPDATE]
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
