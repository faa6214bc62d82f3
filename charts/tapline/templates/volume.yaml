{{- if not (include "tapline.storeUrl" .) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "tapline.metadata" . | nindent 2 }}
  annotations:
    # The store has the only record of what Tapline made on the brokers.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size }}
{{- end }}
