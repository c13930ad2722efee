apiVersion: v2
name: flotilla
description: A sharded controller fleet for Rollouts, Applications, DeploymentConfigs and Compositions
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
