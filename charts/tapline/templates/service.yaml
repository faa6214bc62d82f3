apiVersion: v1
kind: Service
metadata:
  {{- include "tapline.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "tapline.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 4000, targetPort: http }
