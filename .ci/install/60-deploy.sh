debian prometheus

# Debian has no Helm, and its Compose is too old for the current file format. Both are built from their makers' Go
# modules, which takes minutes, unless micromamba happens to be there to fetch conda-forge's builds.
deploy_tools="${XDG_CACHE_HOME:-$HOME/.cache}/siskin/deploy-tools"
export PATH="$deploy_tools/bin:$PATH"

build_deploy_tools() (
  command -v go >/dev/null || debian golang-go ca-certificates
  if [[ $(go env -json) != *GOTOOLCHAIN* ]]; then
    echo 'Building Helm and Compose needs Go 1.21 or later, as Debian 13 has. Or put both on PATH.' >&2
    exit 1
  fi
  export GOBIN="$deploy_tools/bin" GOTOOLCHAIN=go1.27.3 CGO_ENABLED=0
  # Optimising would only make the build longer.
  go install -gcflags='all=-N -l' -ldflags='-s -w' helm.sh/helm/v4/cmd/helm@v4.3.2
  go install -gcflags='all=-N -l' -ldflags='-s -w' github.com/docker/compose/v5/cmd@v5.6.0
  mv "$GOBIN/cmd" "$GOBIN/docker-compose"
)

if ! command -v helm >/dev/null || ! command -v docker-compose >/dev/null; then
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$deploy_tools" --channel conda-forge kubernetes-helm docker-compose
  else
    build_deploy_tools
  fi
fi
