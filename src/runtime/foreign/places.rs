//! The places of the children within a Rust value.

use std::marker::PhantomData;

use super::{LowerError, Lowered, Mirrors};

/// Is shown each child of a node, with the place of its Rust value.
pub trait Places<S> {
    /// Sees one.
    fn place<T: Mirrors<S>>(&mut self, node: &T, place: &mut T::Of) -> Lowered<()>;

    /// Sees those in a field.
    #[inline]
    fn field<T: Mirrors<S>, V>(
        &mut self,
        nodes: &[T],
        field: &mut V,
        reach: Option<Reach<T::Of, V>>,
    ) -> Lowered<()> {
        let mut each = nodes.iter().enumerate();
        each.try_for_each(|(at, node)| match reach.and_then(|reach| reach(field, at)) {
            Some(place) => self.place(node, place),
            None => Ok(()),
        })
    }

    /// Sees those that `children_mut` gave.
    fn children<T: Mirrors<S>>(&mut self, nodes: &[T], places: Option<Vec<&mut T::Of>>) -> Lowered<()> {
        let places = places.filter(|places| places.len() == nodes.len());
        let places =
            places.ok_or_else(|| LowerError::from_source("`children_mut` differs from `children`"))?;
        nodes.iter().zip(places).try_for_each(|(node, place)| self.place(node, place))
    }
}

/// The way from a field `V` to the value at a position in it.
pub type Reach<N, V> = fn(&mut V, usize) -> Option<&mut N>;

/// A Rust field `V` that holds values `N`. For `(&Field::of(field)).reach()`, rustc prefers [`Owning`].
pub struct Field<N, V>(PhantomData<(N, V)>);

impl<N, V> Field<N, V> {
    /// That of this value's type.
    #[inline]
    pub fn of(_: &V) -> Self {
        Self(PhantomData)
    }
}

/// See [`Field`].
pub trait Owning<N, V> {
    /// The values can be taken out.
    fn reach(&self) -> Option<Reach<N, V>>;
}

macro_rules! owning {
    ($($holder:ty => $reach:expr,)*) => {$(
        impl<N> Owning<N, $holder> for Field<N, $holder> {
            #[inline]
            fn reach(&self) -> Option<Reach<N, $holder>> {
                Some($reach)
            }
        }
    )*};
}

owning! {
    N => |field, _| Some(field),
    Box<N> => |field, _| Some(field),
    Option<N> => |field, _| field.as_mut(),
    Option<Box<N>> => |field, _| field.as_deref_mut(),
    Vec<N> => |field, at| field.get_mut(at),
    Vec<Box<N>> => |field, at| Some(field.get_mut(at)?),
}

/// See [`Field`].
pub trait NotOwning<N, V> {
    /// They are shared, or in a collection that is not known.
    #[inline]
    fn reach(&self) -> Option<Reach<N, V>> {
        None
    }
}

impl<N, V> NotOwning<N, V> for &Field<N, V> {}
