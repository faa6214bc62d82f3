{{- $isEmbedded := not (include "tapline.storeUrl" .) }}
{{- $config := include "tapline.config" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tapline.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $isEmbedded }}
    # The old gateway must let go of the store before the new one can start.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "tapline.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tapline.selector" . | nindent 8 }}
      annotations:
        {{- $checksum := list $config .Values.files | toJson | sha256sum }}
        {{- merge (dict "checksum/config" $checksum) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before SIGTERM, the 25 seconds that a stop may take, and five to spare.
      terminationGracePeriodSeconds: 35
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: gateway
          image: "{{ required "image.repository is missing. Build the Dockerfile, and push the image." .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [serve, --config, /etc/tapline/tapline.yaml]
          {{- with .Values.envSecret }}
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: http, containerPort: {{ (fromYaml $config).listen.port }} }
          # The gateway listens only once it has migrated its store.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # A Service may send requests for a moment after the pod has left it.
            preStop:
              exec: { command: [sleep, "5"] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/tapline, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if $isEmbedded }}
            - { name: store, mountPath: /var/lib/tapline }
            {{- end }}
      volumes:
        - name: config
          projected:
            sources:
              - configMap: { name: {{ include "tapline.name" . }} }
              {{- with .Values.filesSecret }}
              - secret: { name: {{ quote . }} }
              {{- end }}
        - { name: tmp, emptyDir: {} }
        {{- if $isEmbedded }}
        - name: store
          persistentVolumeClaim: { claimName: {{ include "tapline.name" . }} }
        {{- end }}
