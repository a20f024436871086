-- Only Babelfish's variant has work to do: other engines drop a role's permissions with it.
CREATE OR ALTER PROCEDURE broker._RevokeOnBabelfish
AS
RETURN;
