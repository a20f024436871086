CREATE OR ALTER PROCEDURE broker._ThrowParameterMismatch
    @Parameter   nvarchar(256),
    @Declaration nvarchar(600)
AS
BEGIN
    EXEC broker._Throw 51106,
        N'The message does not fit the handler''s parameter {1} {2}. Widen the parameter, run broker.DeclareQueue again, then call broker.RetryErrored.',
        @Parameter, @Declaration;
END;
