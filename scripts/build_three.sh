#!/usr/bin/env bash
# Remakes the web page's three.js: the parts that viewer.js names, minified, under the licence's text. Needs npm.
set -euo pipefail
page=$(cd "$(dirname "$0")/../backend/unflat/export/page" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
npm install --silent --no-audit --prefix . three@0.188.0 esbuild@0.28.2

names=$(grep -oP '(?<=THREE\.)\w+' "$page/viewer.js" | sort -u | paste -sd,)
echo "export { MathUtils, Quaternion, Vector2, Vector3, $names } from 'three';" |
    npx esbuild --bundle --minify --global-name=THREE --legal-comments=none --outfile="$page/three.js" \
        --banner:js="/* three.js 0.188.0. $(cat node_modules/three/LICENSE) */"
