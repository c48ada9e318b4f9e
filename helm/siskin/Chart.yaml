apiVersion: v2
name: siskin
description: Continuous red teaming of an LLM application in staging, as a sidecar or a gateway
type: application
version: 0.2.0
appVersion: 0.2.0
# Native sidecars are on by default from 1.29.
kubeVersion: '>=1.29.0-0'
