{{- define "tapline.name" -}}
{{ ternary .Release.Name (printf "%s-tapline" .Release.Name) (contains "tapline" .Release.Name) }}
{{- end }}

{{- define "tapline.selector" -}}
app.kubernetes.io/name: tapline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "tapline.metadata" -}}
name: {{ include "tapline.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "tapline.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Empty with the embedded store. */}}
{{- define "tapline.storeUrl" -}}
{{ (.Values.config.store | default dict).url | default "" }}
{{- end }}

{{/* tapline.yaml. It goes into a ConfigMap, which more people may read than a Secret. */}}
{{- define "tapline.config" -}}
{{- $config := deepCopy .Values.config }}
{{- $store := $config.store | default dict }}
{{- if not $config.auth }}
  {{- fail "config.auth is missing. Without it, the gateway listens only on loopback." }}
{{- end }}
{{- if not (hasKey $config "brokers") }}
  {{- fail "config.brokers is missing." }}
{{- end }}
{{- if $store.directory }}
  {{- fail "Leave config.store.directory out. The chart puts the embedded store on its volume." }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (not $store.url) }}
  {{- fail "Several replicas need PostgreSQL in config.store.url. The embedded store serves one gateway." }}
{{- end }}
{{- range regexFindAll `"(password|passphrase|token|secretKey|clientSecret)":("(\\.|[^"\\])*"|\d+)` (toJson $config) -1 }}
  {{- if not (regexMatch `:"\$\{\w+\}"$` .) }}
    {{- fail (printf "A %s in config is plain text. Put it in the Secret that envSecret names, and write ${NAME}." (regexFind `\w+` .)) }}
  {{- end }}
{{- end }}
{{- if regexMatch `://[^/:]*:[^/]+@|password=[^&]` (regexReplaceAll `\$\{\w+\}` ($store.url | default "") "") }}
  {{- fail "config.store.url holds a password. Put it in the Secret that envSecret names, and write ${NAME}." }}
{{- end }}
{{- if not $store.url }}
  {{- $_ := set $config "store" (set $store "directory" "/var/lib/tapline/store") }}
{{- end }}
{{- toYaml (set $config "listen" (merge ($config.listen | default dict) (dict "host" "0.0.0.0" "port" 4000))) }}
{{- end }}
