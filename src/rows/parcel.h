/*
 * parcel.h
 *	  Sending a partial aggregate's state, of any size, to the node that combines it.
 */
#ifndef PGFIT_PARCEL_H
#define PGFIT_PARCEL_H

struct EState;

typedef struct ParcelWriter ParcelWriter;
typedef struct ParcelReader ParcelReader;

extern void parcels_expect(struct EState *query);

extern ParcelWriter *parcel_writer_create(struct EState *query);
extern void parcel_put(ParcelWriter *writer, const void *data, Size size);
extern void parcel_put_text(ParcelWriter *writer, const char *text);
extern bytea *parcel_end(ParcelWriter *writer);

extern ParcelReader *parcel_open(const bytea *parcel);
extern void parcel_get(ParcelReader *reader, void *data, Size size);
extern char *parcel_get_text(ParcelReader *reader);
extern void parcel_close(ParcelReader *reader);

#endif
