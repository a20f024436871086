# Runs the test suite on Microsoft's SQL Server image. Using the image accepts its licence.
#   docker compose run --rm tests
#   BROKER_TEST_RCSI=ON SQL_SERVER_TAG=2017-latest docker compose run --rm tests
services:
  sqlserver:
    image: mcr.microsoft.com/mssql/server:${SQL_SERVER_TAG:-2022-latest}
    environment:
      ACCEPT_EULA: "Y"
      MSSQL_SA_PASSWORD: Tests-only-1433
    healthcheck:
      # Where the image keeps sqlcmd depends on its age.
      test: ["CMD-SHELL", "$$(ls /opt/mssql-tools*/bin/sqlcmd | head -n 1) -C -b -U sa -P \"$$MSSQL_SA_PASSWORD\" -Q 'SELECT 1'"]
      interval: 5s
      retries: 30

  tests:
    image: golang:1.27
    depends_on:
      sqlserver:
        condition: service_healthy
    working_dir: /src
    volumes:
      - .:/src
      - go:/go
    environment:
      BROKER_TEST_DSN: sqlserver://sa:Tests-only-1433@sqlserver?database=master&encrypt=disable
      BROKER_TEST_RCSI: ${BROKER_TEST_RCSI:-OFF}
    command: sh -c "git config --global safe.directory '*' && go test -count=1 -timeout 40m ./..."

volumes:
  go:
