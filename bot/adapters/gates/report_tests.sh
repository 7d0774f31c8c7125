# Usage: report_tests.sh FOLDER COMMAND
# Runs COMMAND with every runner that we know asked, through the environment, to name each test.
# Leaves its output in FOLDER/output, and the reports in FOLDER/reports with a NUL after each.
folder=$1
mkdir -p "$folder"

# A pipe collects the reports of several pytest runs. pytest expands the variable in its name only
# when a test has started it, so such an inner run writes elsewhere.
pipe="$folder/pytest\${PYTEST_CURRENT_TEST}"
mkfifo "$pipe"
cat "$pipe" > "$folder/pytest.report" &
readers=$!
exec 9> "$pipe" 8> >(cat > "$folder/output")
readers="$readers $!"

export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml=$pipe -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"
export TOX_OVERRIDE="testenv.pass_env+=PYTEST_ADDOPTS"
export NODE_OPTIONS="$NODE_OPTIONS --require ${0%.sh}.cjs" MAB_REPORTS="$folder"
export GOFLAGS="$GOFLAGS -v" NO_COLOR=1
if MAB_CARGO=$(command -v cargo); then
  [ -x "${0%/*}/bin/cargo" ] || install -D "${0%/*}/cargo.sh" "${0%/*}/bin/cargo"
  export MAB_CARGO PATH="${0%/*}/bin:$PATH"
fi

bash -c "$2" >&8 2>&1 8>&- 9>&-
status=$?

# A server that the command left running would hold the output open.
exec 8>&- 9>&-
(sleep 2; kill $readers) > /dev/null 2>&1 &
wait $readers
for report in "$folder"/*.report; do
  [ -s "$report" ] && cat "$report" && printf '\0'
done > "$folder/reports"
exit $status
