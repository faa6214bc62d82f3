import type { FieldMap, InputFieldMap, InputShapeFromFields, ObjectFieldBuilder } from '@pothos/core';
import type { GraphQLResolveInfo } from 'graphql';
import { Failure } from '../model/failure.ts';
import type { Hazard } from '../model/hazard.ts';
import type { Role } from '../model/principal.ts';
import type { Plan } from '../port/steps.ts';
import { needs } from './access/rules.ts';
import { builder, type InputFields, type Types } from './builder.ts';
import type { Context } from './context.ts';
import { type Failed, FailureType, HazardType } from './failure.ts';

export const ACCEPTED_HAZARDS = 'Notices, and the hazards that were accepted.';

export interface Success<Result> {
  description: string;
  fields(t: ObjectFieldBuilder<Types, Result>): FieldMap;
  /** The description of the field `hazards`, for a result that has them. */
  hazards?: string;
}

/** Give `input`, `run` and `success` in this order: each takes its types from the one before. */
export interface Mutation<Fields extends InputFieldMap, Result> {
  role: Role;
  description: string;
  /** The description of the argument `input`. */
  argument: string;
  input: { description: string; fields(t: InputFields): Fields };
  /** A `Failure` that it throws becomes the mutation's value. */
  run(input: InputShapeFromFields<Fields>, context: Context): Promise<Result>;
  /** With this, the query `plan` takes the same input, from the same role. */
  plan?(input: InputShapeFromFields<Fields>, context: Context, info: GraphQLResolveInfo): Promise<Plan>;
  success: Success<NoInfer<Result>>;
  /** Inputs whose values go on the audit trail, besides the common ones. False keeps the mutation off the trail. */
  recorded?: readonly string[] | false;
  /** Its input may hold a broker's file or a large message, so its request may be past `limits.maxRequestBytes`. */
  takesFile?: true;
}

export interface Plannable {
  type: PothosSchemaTypes.InputObjectRef<Types, object>;
  role: Role;
  plan(input: never, context: Context, info: GraphQLResolveInfo): Promise<Plan>;
}

/** By the mutation's name. */
export const plannable = new Map<string, Plannable>();

/** Declares `name(input: NameInput!): NameResult!`, where `NameResult = NameSuccess | Failure`. */
export function mutation<Fields extends InputFieldMap, Result extends object>(
  name: string,
  { role, description, argument, input, run, plan, success, ...extensions }: Mutation<Fields, Result>,
): void {
  const prefix = name.replace(/^./, (letter) => letter.toUpperCase());
  const InputType = builder.inputRef<object>(`${prefix}Input`).implement(input);
  const SuccessType = builder.objectRef<Result>(`${prefix}Success`).implement({
    description: success.description,
    fields: (t) => ({
      ...success.fields(t),
      ...(success.hazards && {
        hazards: t.field({
          type: [HazardType],
          description: success.hazards,
          resolve: (result) => (result as { hazards: Hazard[] }).hazards,
        }),
      }),
    }),
  });
  const ResultType = builder.unionType(`${prefix}Result`, {
    description: `\`${SuccessType.name}\`, or why not.`,
    types: [SuccessType as PothosSchemaTypes.ObjectRef<Types, object>, FailureType],
    resolveType: (value) => ('isFailure' in value ? FailureType.name : SuccessType.name),
  });
  builder.mutationField(name, (t) =>
    t.field({
      ...needs(role, description, extensions),
      type: ResultType,
      args: { input: t.arg({ type: InputType, required: true, description: argument }) },
      resolve: async (_root, args, context): Promise<object | Failed> => {
        try {
          return await run(args.input as never, context);
        } catch (error) {
          // A refused role is a GraphQL error, wherever it is found.
          if (!(error instanceof Failure) || error.code === 'FORBIDDEN') throw error;
          const { code, message, field, hazards } = error;
          return { isFailure: true, code, message, field, hazards };
        }
      },
    }),
  );
  if (plan) plannable.set(name, { type: InputType, role, plan });
}
