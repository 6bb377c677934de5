{{/*
Helm reads values as YAML 1.1 before any template sees them: `on` and `no` become switches, and
012345 becomes 5349. dlo reads every key and value as text. So a number or a switch is passed on
only where dlo expects one. Anywhere else its spelling is lost, and the chart refuses it.
*/}}

{{/* The brokers' options that take a number or a switch. */}}
{{- define "dlo.numberOrSwitchOption" -}}
(^|[._])(ms|k?bytes|size|messages|retries|acks|(compression.|log_)level|cnt|ttl|fails|threshold|flight|connection|events|signal|relogin|enable|disable|sparse|queue|seed|close|request|topics|crcs|error|report|heartbeat|prefetch|timeout)$|(^|\.)enable\.|^(keep_user_id|log\.thread\.name)$
{{- end }}

{{/*
Prints a line for each key or value under `value` that Helm did not leave as text: "lost ..." where
dlo expects text, and "number ..." for a number where it expects one. `path` is where the value is,
and `setting` is the same as docs/reference/config.md spells it. Both start with a dot.
*/}}
{{- define "dlo.nonTextsUnder" -}}
{{- if kindIs "map" .value }}
  {{- range $key, $child := .value }}
    {{- $path := printf "%s.%s" $.path $key }}
    {{- $isName := contains (printf "\n%s.NAME." $.setting) $.allowed }}
    {{- $setting := printf "%s.%s" $.setting (ternary "NAME" $key $isName) }}
    {{- if regexMatch `^(true|false|-?\.inf|\.nan|-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?(e[-+][0-9]+)?)$` $key }}
      {{- printf "\nlost config%s: this key reads as a number or a switch; give config as text" $path }}
    {{- end }}
    {{- include "dlo.nonTextsUnder" (dict "value" $child "path" $path "setting" $setting "allowed" $.allowed) }}
  {{- end }}
{{- else if kindIs "slice" .value }}
  {{- range $index, $child := .value }}
    {{- $path := printf "%s[%d]" $.path $index }}
    {{- include "dlo.nonTextsUnder" (dict "value" $child "path" $path "setting" (print $.setting "[]") "allowed" $.allowed) }}
  {{- end }}
{{- else if not (or (kindIs "string" .value) (kindIs "invalid" .value)) }}
  {{- $option := regexReplaceAll `^\.brokers\..+\.options\.` .setting "" }}
  {{- $isAllowedOption := and (ne $option .setting) (regexMatch (include "dlo.numberOrSwitchOption" .) $option) }}
  {{- /* A dialect's values nest without end, so the list cannot name them. */}}
  {{- $isInDialect := regexMatch `^\.dialects\..+\.(empty|oldest|if_exists|to)$` .setting }}
  {{- if not (or $isAllowedOption $isInDialect (contains (printf "\n%s\n" .setting) .allowed)) }}
    {{- printf "\nlost config%s: this text was read as a number or a switch; put it in quotes" .path }}
  {{- else if not (kindIs "bool" .value) }}
    {{- printf "\nnumber config%s: %s" .path (toJson .value) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* `on` is an alert's only key that reads as true, so it can be put back. */}}
{{- define "dlo.restoreOn" -}}
{{- range ternary .alerts list (kindIs "slice" .alerts) }}
  {{- if and (kindIs "map" .) (hasKey . "true") (not (hasKey . "on")) }}
    {{- $_ := unset (set . "on" (get . "true")) "true" }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes the root, a config, and "lost" or "number". Prints those lines of dlo.nonTextsUnder. */}}
{{- define "dlo.nonTexts" -}}
{{- $settings := (index . 0).Files.Get "files/numbers-and-switches.txt" | replace "\r" "" }}
{{- $allowed := printf "\n%s" $settings | replace "\n" "\n." }}
{{- $lines := include "dlo.nonTextsUnder" (dict "value" (index . 1) "path" "" "setting" "" "allowed" $allowed) }}
{{- range regexFindAll (printf "(?m)^%s .*" (index . 2)) $lines -1 }}
  {{- trimPrefix (index $ 2) . | nindent 1 }}
{{- end }}
{{- end }}

{{- define "dlo.configFromMap" -}}
{{- $config := deepCopy (.Values.config | default dict) }}
{{- include "dlo.restoreOn" $config }}
{{- with include "dlo.nonTexts" (list . $config "lost") }}
  {{- fail (print "Helm may have changed what you wrote, as it turns 012345 into 5349 and no into false:" .) }}
{{- end }}
{{- toYaml $config }}
{{ end }}

{{/* dlo's config file, as the data of a ConfigMap. Helm trims a manifest's end, so do not put it last. */}}
{{- define "dlo.configData" -}}
{{- $text := .Values.config }}
{{- if not (kindIs "string" $text) }}
  {{- $text = include "dlo.configFromMap" . }}
{{- end }}
{{- $config := fromYaml $text }}
{{- with $config.Error }}
  {{- fail (print "config is not YAML: " .) }}
{{- end }}
{{- if not (or $config.tokens $config.oidc $config.allow_anonymous) }}
  {{- fail "config.tokens is empty: make one with `dlo token NAME --role ROLE`, or set config.oidc or config.allow_anonymous" }}
{{- end }}
{{- if and .Values.ingress.enabled (not (hasKey $config "public_url")) }}
  {{- $url := printf "%s://%s" (empty .Values.ingress.tlsSecret | ternary "http" "https") .Values.ingress.host }}
  {{- $text = printf "%s\npublic_url: %s\n" (trimSuffix "\n" $text) (quote $url) }}
  {{- if not (fromYaml $text).public_url }}
    {{- fail (printf "add public_url: %s to config" $url) }}
  {{- end }}
{{- end }}
{{- toYaml (dict "dlo.yaml" $text) }}
{{- end }}
