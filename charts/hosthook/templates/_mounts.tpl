{{/* Which of a node's directories hosthook's containers mount. hooks/inject/recipe_mounts.cpp does the same. */}}

{{/* Takes a path and a list of directories. Gives nothing unless one of those is, or holds, the path. */}}
{{- define "hosthook.isInside" -}}
{{- range .dirs }}
{{- if hasPrefix (print (clean .) "/") (print $.path "/") }}yes{{ end }}
{{- end }}
{{- end }}

{{/*
Takes the recipe. Gives each path in it with its use, and each sysctl's group as the path of a file there.
Required paths come first, and a path comes before those above it, since its mount may serve them too.
A built-in recipe's name has none. Whatever is malformed is left for the binary, which can name the line.
*/}}
{{- define "hosthook.recipePaths" -}}
{{- $recipe := . | default dict }}
{{- if kindIs "string" $recipe }}
{{- $recipe = fromYaml $recipe }}
{{- end }}
{{- $paths := list }}
{{- range $key := list "files" "generated" "sockets" }}
{{- $entries := get $recipe $key }}
{{- range kindIs "slice" $entries | ternary $entries list }}
{{- if kindIs "map" . }}
{{- $use := eq (toJson .optional) "true" | ternary "optional" "required" }}
{{- $paths = append $paths (dict "path" (print .path) "use" (eq $key "files" | ternary $use "pattern")) }}
{{- if kindIs "map" .when }}
{{- $paths = append $paths (dict "path" (print (.when.socket | default .when.file)) "use" "when") }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- $sysctls := get $recipe "sysctls" }}
{{- range keys (kindIs "map" $sysctls | ternary $sysctls dict) | sortAlpha }}
{{- with regexFind "^[a-z]+" . }}
{{- $paths = append $paths (dict "path" (printf "/proc/sys/%s/*" .) "use" "sysctl") }}
{{- end }}
{{- end }}
{{- $byRank := dict }}
{{- range $paths }}
{{- $path := regexReplaceAll "\\$\\{env\\.[^:}]*:-([^}]*)\\}" .path "${1}" }}
{{- $_ := set $byRank (print (eq .use "required") " " $path " " .use) (dict "path" $path "use" .use) }}
{{- end }}
{{- $sorted := list }}
{{- range $byRank }}
{{- $sorted = prepend $sorted . }}
{{- end }}
{{- toJson $sorted }}
{{- end }}

{{/*
Takes one of those, and the usual directories. Gives the directory to mount for it, or nothing.

The kubelet makes a directory that is missing, and the pod never starts where it cannot. So unless the recipe
requires the path, a tree that may be read-only is mounted from its top, which every node has. But no mount
may hold a usual directory, which could be a symlink that leads out of it.
*/}}
{{- define "hosthook.dirFor" -}}
{{- $dir := regexReplaceAll "(?s)(\\*|\\$\\{).*" .path "x" | clean | dir }}
{{- $top := regexFind "^/[^/]*" $dir }}
{{- $choices := list }}
{{- if and (ne .use "required") (has $top (list "/usr" "/opt" "/etc" "/sys")) }}
{{- $choices = list $top $dir }}
{{- else if or (ne .use "optional") (has $top (list "/var" "/run" "/tmp")) }}
{{- $choices = list $dir }}
{{- end }}
{{- range $choice := $choices }}
{{- range $.usual }}
{{- if hasPrefix (print $choice "/") (clean .) }}
{{- $choices = without $choices $choice }}
{{- end }}
{{- end }}
{{- end }}
{{- without $choices "/" | first | default "" }}
{{- end }}

{{/* Takes this chart's values. Gives extraHostPaths with what the recipe needs besides, and what it only reads. */}}
{{- define "hosthook.hostPaths" -}}
{{- $usual := list (.hostCNIBinDir | default "/opt/cni/bin") (.hostCNINetDir | default "/etc/cni/net.d") .stateDir }}
{{- $found := dict "writable" (.extraHostPaths | default list) "readOnly" list "sysctls" false }}
{{- range include "hosthook.recipePaths" .recipe | fromJsonArray }}
{{- $path := replace "${kubeletDir}" ($.kubeletDir | default "/var/lib/kubelet") .path }}
{{- $covered := include "hosthook.isInside" (dict "path" (clean $path) "dirs" (concat $usual $found.writable)) }}
{{- if and (isAbs $path) (not $covered) }}
{{- $list := eq .use "when" | ternary "readOnly" "writable" }}
{{- with include "hosthook.dirFor" (dict "path" $path "use" .use "usual" $usual) }}
{{- $_ := set $found $list (append (get $found $list) .) }}
{{- end }}
{{- end }}
{{- $_ := set $found "sysctls" (or $found.sysctls (eq .use "sysctl")) }}
{{- end }}
{{- toJson $found }}
{{- end }}

{{/* Takes the parent's context. Gives the directories, and the fewest mounts that cover them. */}}
{{- define "hosthook.dirs" -}}
{{- $own := .Subcharts.hosthook.Values }}
{{- $bin := $own.hostCNIBinDir | default .Values.hostCNIBinDir | default "/opt/cni/bin" | clean }}
{{- $net := $own.hostCNINetDir | default .Values.hostCNINetDir | default "/etc/cni/net.d" | clean }}
{{- $others := merge (dict "hostCNIBinDir" $bin "hostCNINetDir" $net) $own | include "hosthook.hostPaths" | fromJson }}
{{- $writable := list }}
{{- range concat (list $bin $net $own.stateDir) $others.writable }}
{{- if or (not (isAbs .)) (eq (clean .) "/") }}
{{- fail (printf "hosthook: %q is not an absolute path below /" .) }}
{{- end }}
{{- $writable = append $writable (clean .) }}
{{- end }}
{{- $mounted := list }}
{{- range concat $writable (list "/var/lib/cni") $others.readOnly | uniq }}
{{- if not (include "hosthook.isInside" (dict "path" (dir .) "dirs" $writable)) }}
{{- $mounted = append $mounted . }}
{{- end }}
{{- end }}
{{- dict "bin" $bin "net" $net "writable" $writable "mounted" $mounted "sysctls" $others.sysctls | toJson }}
{{- end }}
