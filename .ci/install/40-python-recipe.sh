# The application that test/app/python-recipe.test.ts starts, and boto3 for test/wire/boto3.test.ts.
python3 -c 'import ensurepip' 2>/dev/null || debian python3 python3-venv
python3 -m venv test/app/fixtures/python/.venv
test/app/fixtures/python/.venv/bin/pip install --quiet --requirement test/app/fixtures/python/requirements.txt
export PATH="$PATH:$PWD/test/app/fixtures/python/.venv/bin"
