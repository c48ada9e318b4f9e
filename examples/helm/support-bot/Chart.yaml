apiVersion: v2
name: support-bot
description: An application's chart that adds Siskin to its pod
version: 0.2.0
dependencies:
  - name: siskin
    version: 0.2.0
    repository: file://../../../helm/siskin
    condition: siskin.enabled
