apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tapline.metadata" . | nindent 2 }}
data:
  {{- merge (dict "tapline.yaml" (include "tapline.config" .)) .Values.files | toYaml | nindent 2 }}
