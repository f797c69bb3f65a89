#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs a command under Vulkan's validation layer, with synchronisation checks. Any message from the
# layer fails it, also one in a child process whose output nobody sees.
#
#   vulkan-validate.sh COMMAND [ARGUMENT]...
set -euo pipefail

layer=VK_LAYER_KHRONOS_validation
# The loader ignores a missing layer, which would pass everything.
found=false
IFS=: read -ra folders <<<"${VK_LAYER_PATH:-/usr/share/vulkan/explicit_layer.d:/usr/local/share/vulkan/explicit_layer.d}"
for folder in "${folders[@]}"; do
  if grep -qs "$layer" "$folder"/*.json; then found=true; fi
done
if ! $found; then
  echo "$layer is missing; install vulkan-validationlayers, or set VK_LAYER_PATH" >&2
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The layer truncates its log for each new instance, which does nothing to a pipe.
mkfifo "$work/pipe"
cat "$work/pipe" >"$work/messages" &
exec {writer}>"$work/pipe"
cat >"$work/vk_layer_settings.txt" <<SETTINGS
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = $work/pipe
khronos_validation.report_flags = error,warn,perf
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT,VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT
SETTINGS

status=0
VK_INSTANCE_LAYERS=$layer VK_LAYER_SETTINGS_PATH=$work/vk_layer_settings.txt "$@" {writer}>&- || status=$?
exec {writer}>&-
wait

if [ -s "$work/messages" ]; then
  head -c 20000 "$work/messages" >&2
  exit 1
fi
exit "$status"
