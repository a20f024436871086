-- Serializes declarations, so that two migrations that run at once cannot both create one name.
CREATE OR ALTER PROCEDURE broker._LockCatalog
AS
BEGIN
    EXEC broker._Lock 0, N'catalog';
END;
