apiVersion: v2
name: node-pools
version: 1.0.0
