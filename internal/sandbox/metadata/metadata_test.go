package metadata_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestMetadataDescribesTheDatabase(t *testing.T) {
	testdb.Require(t, testdb.DocumentedSemantics)
	d := testdb.Empty(t)
	d.Run(`CREATE SCHEMA shop
		GO
		CREATE TYPE shop.Code FROM nvarchar(5) NOT NULL;
		CREATE TYPE shop.Codes AS TABLE (Code int);
		CREATE SEQUENCE shop.Numbers AS int START WITH 7;
		CREATE TABLE shop.Orders (Id int IDENTITY CONSTRAINT PK_Orders PRIMARY KEY, Total decimal(12, 2) NULL, At datetime2(3) NOT NULL);
		CREATE INDEX IX_At ON shop.Orders (At DESC) INCLUDE (Total);
		GO
CREATE PROCEDURE shop.[Order] @Code shop.Code, @Codes shop.Codes READONLY, @Text varchar(max) OUTPUT AS RETURN`)
	for query, expected := range map[string][]string{
		"CONCAT(name, ':', type) FROM sys.objects WHERE schema_id = SCHEMA_ID('shop') ORDER BY name": {"Numbers:SO", "Order:P ", "Orders:U ", "PK_Orders:PK"},
		"CONCAT_WS(' ', name, TYPE_NAME(user_type_id), max_length, precision, scale, is_nullable) FROM sys.columns " +
			"WHERE object_id = OBJECT_ID('shop.Orders', 'U') ORDER BY column_id": {"Id int 4 10 0 0", "Total decimal 9 12 2 1", "At datetime2 7 23 3 0"},
		"CONCAT_WS(' ', p.name, t.name, p.system_type_id, p.max_length, p.is_output, t.is_table_type) FROM sys.parameters p " +
			"JOIN sys.types t ON t.user_type_id = p.user_type_id ORDER BY p.parameter_id": {"@Code Code 231 10 0 0", "@Codes Codes 243 -1 0 1", "@Text varchar 167 -1 1 0"},
		"CONCAT(i.name, COL_NAME(c.object_id, c.column_id), c.key_ordinal, c.is_descending_key) FROM sys.indexes i JOIN sys.index_columns c " +
			"ON c.object_id = i.object_id AND c.index_id = i.index_id WHERE i.object_id = OBJECT_ID('shop.Orders') " +
			"ORDER BY i.index_id, c.index_column_id": {"PK_OrdersId10", "IX_AtAt11", "IX_AtTotal00"},
		"name FROM sysobjects WHERE OBJECTPROPERTY(id, 'IsUserTable') = 1":                                                                          {"Orders"},
		"TABLE_SCHEMA + TABLE_TYPE FROM INFORMATION_SCHEMA.TABLES":                                                                                  {"shopBASE TABLE"},
		"CAST(start_value AS varchar(9)) FROM sys.sequences":                                                                                        {"7"},
		"OBJECT_SCHEMA_NAME(OBJECT_ID('shop.PK_Orders')) + LEFT(OBJECT_DEFINITION(OBJECT_ID('shop.Order')), 6)":                                     {"shopCREATE"},
		"CONCAT('<', OBJECT_ID('Orders'), OBJECT_ID('shop.Orders', 'P'), OBJECT_ID('a b'), OBJECT_NAME(NULL), COL_LENGTH('shop.Orders', 'x'), '>')": {"<>"},
		"CONCAT(SCHEMA_NAME(), USER_NAME(), TYPE_ID('int'), COL_LENGTH('shop.Orders', 'At'))":                                                       {"dbodbo567"},
		"name FROM sys.databases WHERE database_id = DB_ID(DB_NAME())":                                                                              {d.Name},
	} {
		require.Equal(t, expected, testdb.Column[string](d, "SELECT "+query), query)
	}
}
