image:
  # Required. No image is published, so build the Dockerfile and push it.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
imagePullSecrets: []

# More than one needs config.store.url.
replicas: 1

# The content of tapline.yaml. It needs `auth` and `brokers`. Write each secret as ${NAME}.
config: {}
# A Secret of yours. Each of its keys is a variable for `config`.
envSecret: ""
# Files beside tapline.yaml, by name, such as a view's schema or a CA's certificate.
files: {}
# A Secret of yours. Each of its keys is another such file, such as a private key.
filesSecret: ""
# More variables, as a container's `env` lists them.
env: []

# The embedded store's volume. With config.store.url there is none.
persistence:
  size: 10Gi
  # By default the cluster's. It must give a block device, not a network file system.
  storageClass: ""

resources:
  requests:
    cpu: 500m
    # The embedded store takes this much at its first start.
    memory: 1Gi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
