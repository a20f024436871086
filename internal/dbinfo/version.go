package dbinfo

import "context"

// InstalledVersion returns the version of the broker's tables, or zero if the login can see none.
func InstalledVersion(ctx context.Context, server RowQuerier) (int, error) {
	var version int
	err := server.QueryRowContext(ctx, `IF OBJECT_ID(N'broker._SchemaVersion') IS NULL SELECT 0;
		ELSE SELECT COALESCE(MAX(version), 0) FROM broker._SchemaVersion;`).Scan(&version)
	return version, err
}
