package sandbox

import (
	osexec "os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const clientScript = `CREATE DATABASE Shop
GO
USE Shop
GO
CREATE TABLE Prices (Name nvarchar(max), Price decimal(9,2), Since date)
GO
CREATE PROCEDURE dbo.AddPrice @Name nvarchar(50) AS BEGIN INSERT Prices VALUES (@Name, -12.5, '2024-02-29'); PRINT 'price added'; END
GO
EXEC dbo.AddPrice N'Crème brûlée'
SELECT Name, Price, DB_NAME() + '!' AS InDatabase, Since FROM Prices
GO
SELECT 1 / 0
GO
SELECT 'still' + ' here'
GO
`

func TestCommandLineClients(t *testing.T) {
	for client, arguments := range map[string]func(host, port string) []string{
		"sqlcmd": func(host, port string) []string { return []string{"-S", host + "," + port} },
		"tsql":   func(host, port string) []string { return []string{"-H", host, "-p", port} },
	} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			if _, err := osexec.LookPath(client); err != nil {
				t.Skipf("%s is not on the PATH", client)
			}
			server := start(t, sandbox.Config{})
			address := arguments(server.Addr().IP.String(), strconv.Itoa(server.Addr().Port))
			command := osexec.Command(client, append(address, "-U", sandbox.Login, "-P", server.Password())...)
			command.Stdin, command.Env = strings.NewReader(clientScript), []string{"LC_ALL=C.UTF-8"}
			outcome := testdb.Start(t, command).Wait()
			for _, expected := range []string{"price added", "Crème brûlée", "-12.50", "Shop!", "2024", "Msg 8134", "still here"} {
				require.Contains(t, outcome.Stdout+outcome.Stderr, expected)
			}
		})
	}
}
