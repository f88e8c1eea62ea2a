-- Load freMTPL2freq.csv as freq, with a row for each policy, and freMTPL2sev.csv as sev, with a row
-- for each claim.
--
-- French motor third-party liability policies; Dutang and Charpentier, CASdatasets.
\ir csv.sql

CREATE TABLE freq (
    idpol int, claimnb int, exposure float8, area text, vehpower int, vehage int, drivage int,
    bonusmalus int, vehbrand text, vehgas text, density int, region text
);
CREATE TABLE sev (idpol int, claimamount float8);

\echo Loading freMTPL2freq.csv and freMTPL2sev.csv
\copy freq FROM PROGRAM 'cat <"$PGFIT_FOLDER/freMTPL2freq.csv"' (FORMAT csv, HEADER)
\copy sev FROM PROGRAM 'cat <"$PGFIT_FOLDER/freMTPL2sev.csv"' (FORMAT csv, HEADER)
ANALYZE freq, sev;
