apiVersion: v2
name: karpenter
version: 1.0.0
