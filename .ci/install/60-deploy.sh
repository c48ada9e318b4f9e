debian prometheus

# Debian has no Helm, and its Compose is too old for the current file format.
deploy_tools="${XDG_CACHE_HOME:-$HOME/.cache}/siskin/deploy-tools"
if [[ ! -x $deploy_tools/bin/helm || ! -x $deploy_tools/bin/docker-compose ]]; then
  micromamba create --yes --quiet --prefix "$deploy_tools" --channel conda-forge kubernetes-helm docker-compose
fi
export PATH="$deploy_tools/bin:$PATH"
