apiVersion: v2
name: dlo
description: Dead Letter Office keeps failed messages, groups them by cause and replays them.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
