name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  sandbox:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: bash .ci/run

  sql-server:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        tag: [2019-latest, 2022-latest]
        read-committed-snapshot: ["ON", "OFF"]
    env:
      SQL_SERVER_TAG: ${{ matrix.tag }}
      BROKER_TEST_RCSI: ${{ matrix.read-committed-snapshot }}
    steps:
      - uses: actions/checkout@v7
      - run: docker compose run --rm tests
