image:
  # Build it from the project's Dockerfile and push it to your own registry.
  repository: dlo
  tag: "" # The chart's appVersion when empty.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required: the Secret, and its key, that hold the PostgreSQL URL.
database:
  existingSecret: ""
  key: url

# dlo's config file; see docs/reference/config.md. It goes into a ConfigMap,
# so write passwords as ${NAME}.
# It must have `tokens` or `oidc`, unless it sets `allow_anonymous`.
# Give it as keys and values, with quotes around any text that looks like a number or a switch.
# Or give it as text, which Helm leaves as it is: `config: |`, or --set-file config=dlo.yaml.
config:

# Secrets whose keys become variables, for ${NAME} in the config and for AWS_*.
existingSecrets: []
# Secrets mounted at /etc/dlo/secrets/NAME, for ${file:...} and for brokers' certificates.
mountedSecrets: []
extraEnv: []

tls:
  # A kubernetes.io/tls Secret. dlo picks up a renewed certificate without a restart.
  existingSecret: ""
  # gRPC clients must show a certificate signed by that Secret's ca.crt.
  clientCertificates: false

# One Deployment for each entry. To scale a role alone, give it an entry of its own.
deployments:
  main:
    roles: [api, drain, replay, housekeeping]
    replicas: 2
    # autoscaling: {minReplicas: 2, maxReplicas: 6, cpuPercent: 70}
    # resources: overrides the default below

resources:
  requests: {cpu: 250m, memory: 128Mi}
  limits: {memory: 512Mi}

# "http" or "grpc". The kubelet's gRPC probes cannot use TLS.
probes: http

# Migrates in a Job before an upgrade, so that a failure leaves the running pods alone.
# The Job has the pods' config, variables, Secrets and service account.
migrateOnUpgrade: true
# It does not get podAnnotations, because a sidecar that they ask for could keep it from ending.
migrationPodAnnotations: {}

service:
  type: ClusterIP
  annotations: {}

# For the console and the HTTP API.
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may connect besides the pods of this namespace, as NetworkPolicy peers.
  grpcFrom: []
  httpFrom: []
  # NetworkPolicy egress rules. Empty allows all; DNS is always allowed.
  egress: []

podDisruptionBudget:
  enabled: true

# The first two need the Prometheus operator, and the third Grafana's dashboard sidecar.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

serviceAccount:
  annotations: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
